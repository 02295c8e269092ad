import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import webapp.farms.models
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('farms', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='CurrentForecast',
            fields=[
                ('block', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='current_forecast', serialize=False, to='farms.block')),
                ('stamp', models.PositiveBigIntegerField(default=0)),
                ('expires_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('tried_at', models.DateTimeField(blank=True, null=True)),
                ('made_at', models.DateTimeField(blank=True, null=True)),
                ('failed', models.BooleanField(default=False)),
                ('cultivar', models.CharField(blank=True, max_length=255)),
                ('borrows', models.BooleanField(default=False)),
                ('replay_from', models.DateField(blank=True, null=True)),
                ('format', models.PositiveSmallIntegerField(default=0)),
                ('summary', models.JSONField(default=dict)),
                ('detail', models.JSONField(default=dict)),
                ('draws', models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name='FarmOutlook',
            fields=[
                ('farm', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='outlook', serialize=False, to='farms.farm')),
                ('leased_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('plan', models.JSONField(default=dict)),
                ('plan_key', models.CharField(blank=True, max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name='HarvestRules',
            fields=[
                ('block', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='farms.block')),
                ('changes', models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name='PassEnd',
            fields=[
                ('pick', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='pass_end', serialize=False, to='farms.pick')),
            ],
        ),
        migrations.CreateModel(
            name='WeatherFeed',
            fields=[
                ('farm', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='farms.farm')),
                ('api_key', models.CharField(blank=True, max_length=200)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('fetched_at', models.DateTimeField(blank=True, null=True)),
                ('problem', models.CharField(blank=True, choices=[('unreachable', 'Open-Meteo could not be reached. Bluecast keeps trying.'), ('busy', 'Open-Meteo is busy, or its limit of requests is used up. Bluecast keeps trying.'), ('key', 'Open-Meteo did not accept the key. Check it below.'), ('refused', "Open-Meteo refused the request. Check the farm's position below."), ('garbled', "Open-Meteo's answer held no temperatures that could be read. Bluecast keeps trying.")], max_length=12)),
            ],
        ),
        migrations.CreateModel(
            name='WorkRates',
            fields=[
                ('farm', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='farms.farm')),
                ('changes', models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name='BlockedDays',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first', models.DateField()),
                ('last', models.DateField()),
                ('reason', models.CharField(blank=True, max_length=100)),
                ('made_on', models.DateField()),
                ('block', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='farms.block')),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='blocked_days', to='farms.farm')),
            ],
            options={
                'ordering': ['first', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Expectation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('made_on', models.DateField()),
                ('start', models.DateField(blank=True, null=True)),
                ('kg', models.FloatField(blank=True, null=True)),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='expectations', to='farms.block')),
            ],
            options={
                'ordering': ['made_on'],
                'constraints': [models.UniqueConstraint(fields=('block', 'made_on'), name='one_expectation_a_day')],
            },
        ),
        migrations.CreateModel(
            name='IssuedForecast',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('as_of', models.DateField()),
                ('issued_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('format', models.PositiveSmallIntegerField()),
                ('said', models.JSONField()),
                ('outcome', models.JSONField(blank=True, null=True)),
                ('tallied', models.BooleanField(default=False)),
                ('block', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='issued_forecasts', to='farms.block')),
            ],
            options={
                'ordering': ['as_of', 'id'],
                'indexes': [models.Index(fields=['block', 'as_of'], name='issued_block_day'), models.Index(condition=models.Q(('tallied', True)), fields=['block', 'as_of'], name='issued_tallied')],
            },
        ),
        migrations.CreateModel(
            name='Loss',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(verbose_name='date')),
                ('external_id', models.CharField(default=webapp.farms.models.new_id, editable=False, max_length=100)),
                ('cause', models.CharField(choices=[('birds', 'Birds'), ('rain', 'Rain'), ('heat', 'Heat'), ('hail', 'Hail or frost'), ('other', 'Something else')], max_length=10, verbose_name='cause')),
                ('share', models.FloatField(validators=[django.core.validators.MinValueValidator(0.001), django.core.validators.MaxValueValidator(1)])),
                ('ripe_only', models.BooleanField(default=True)),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='farms.block')),
                ('created_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
                'constraints': [models.UniqueConstraint(fields=('block', 'external_id'), name='one_loss_per_id')],
            },
        ),
        migrations.CreateModel(
            name='PlanEdit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('made_on', models.DateField()),
                ('move_to', models.DateField(blank=True, null=True)),
                ('skip', models.BooleanField(default=False)),
                ('end', models.BooleanField(default=False)),
                ('method', models.CharField(blank=True, max_length=10)),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='plan_edits', to='farms.block')),
            ],
            options={
                'ordering': ['made_on', 'number'],
                'constraints': [models.UniqueConstraint(fields=('block', 'number', 'made_on'), name='one_plan_edit_a_day')],
            },
        ),
        migrations.CreateModel(
            name='SamplePick',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(verbose_name='date')),
                ('external_id', models.CharField(default=webapp.farms.models.new_id, editable=False, max_length=100)),
                ('bushes', models.FloatField(validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(100000)])),
                ('kg', models.FloatField(validators=[django.core.validators.MinValueValidator(0.001), django.core.validators.MaxValueValidator(10000)])),
                ('berry_g', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(25)])),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='farms.block')),
                ('created_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('row', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='farms.row')),
            ],
            options={
                'abstract': False,
                'constraints': [models.UniqueConstraint(fields=('block', 'external_id'), name='one_samplepick_per_id')],
            },
        ),
    ]
