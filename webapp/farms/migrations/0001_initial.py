import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import webapp.farms.models
import webapp.farms.zones
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Farm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('key', models.CharField(editable=False, max_length=255)),
                ('sort_key', models.CharField(editable=False, max_length=255)),
                ('timezone', models.CharField(max_length=64, validators=[webapp.farms.zones.validate_zone], verbose_name='time zone')),
                ('weight_unit', models.CharField(choices=[('kg', 'Kilograms'), ('lb', 'Pounds')], default='kg', max_length=2, verbose_name='weight')),
                ('area_unit', models.CharField(choices=[('ha', 'Hectares and metres'), ('ac', 'Acres and feet')], default='ha', max_length=2, verbose_name='area and length')),
                ('temperature_unit', models.CharField(choices=[('c', '°C'), ('f', '°F')], default='c', max_length=1, verbose_name='temperature')),
                ('latitude', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(90)], verbose_name='latitude')),
                ('longitude', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-180), django.core.validators.MaxValueValidator(180)], verbose_name='longitude')),
                ('photo_bushes', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.01), django.core.validators.MaxValueValidator(1000)], verbose_name='bushes in a photo')),
                ('photo_metres', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.01), django.core.validators.MaxValueValidator(1000)], verbose_name='metres in a photo')),
                ('fetch_weather', models.BooleanField(default=False, verbose_name='fetch weather from Open-Meteo')),
                ('simulated', models.BooleanField(default=False, editable=False)),
                ('site_owned', models.BooleanField(default=False, editable=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                'ordering': ['sort_key', 'id'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ImportBatch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('rows', 'Rows'), ('counts', 'Counts'), ('picks', 'Picks'), ('weather', 'Weather')], max_length=10)),
                ('file_name', models.CharField(max_length=255)),
                ('added', models.PositiveIntegerField(default=0)),
                ('changed', models.PositiveIntegerField(default=0)),
                ('skipped', models.PositiveIntegerField(default=0)),
                ('replaced', models.JSONField(blank=True, default=list)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('undone_at', models.DateTimeField(blank=True, null=True)),
                ('created_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='farms.farm')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('key', models.CharField(editable=False, max_length=255)),
                ('sort_key', models.CharField(editable=False, max_length=255)),
                ('cultivar', models.CharField(blank=True, max_length=100, verbose_name='cultivar')),
                ('habit', models.CharField(choices=[('deciduous', 'Deciduous: one harvest a year'), ('evergreen', 'Evergreen: picked most of the year')], default='deciduous', max_length=10, verbose_name='habit')),
                ('plant_spacing_m', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(10)], verbose_name='plant spacing')),
                ('row_spacing_m', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.3), django.core.validators.MaxValueValidator(20)], verbose_name='row spacing')),
                ('season_start_month', models.PositiveSmallIntegerField(blank=True, choices=[(1, 'January'), (2, 'February'), (3, 'March'), (4, 'April'), (5, 'May'), (6, 'June'), (7, 'July'), (8, 'August'), (9, 'September'), (10, 'October'), (11, 'November'), (12, 'December')], null=True, verbose_name='season starts in')),
                ('geometry', models.JSONField(blank=True, editable=False, null=True)),
                ('evidence_stamp', models.PositiveBigIntegerField(default=0, editable=False)),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='blocks', to='farms.farm')),
                ('batch', models.ForeignKey(blank=True, editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='blocks', to='farms.importbatch')),
            ],
            options={
                'ordering': ['sort_key', 'id'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('manager', 'Manager'), ('agronomist', 'Agronomist'), ('scout', 'Scout'), ('viewer', 'Viewer')], max_length=12, verbose_name='role')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email')),
                ('token_hash', models.CharField(editable=False, max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invitations', to='farms.farm')),
                ('invited_by', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('manager', 'Manager'), ('agronomist', 'Agronomist'), ('scout', 'Scout'), ('viewer', 'Viewer')], max_length=12, verbose_name='role')),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='farms.farm')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Row',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, verbose_name='name')),
                ('key', models.CharField(editable=False, max_length=255)),
                ('sort_key', models.CharField(editable=False, max_length=255)),
                ('plants', models.PositiveIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1000000)], verbose_name='plants')),
                ('length_m', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(100000)], verbose_name='length')),
                ('cultivar', models.CharField(blank=True, max_length=100, verbose_name='cultivar')),
                ('geometry', models.JSONField(blank=True, editable=False, null=True)),
                ('batch', models.ForeignKey(blank=True, editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='rows', to='farms.importbatch')),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rows', to='farms.block')),
            ],
            options={
                'ordering': ['sort_key', 'id'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Pick',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(verbose_name='date')),
                ('external_id', models.CharField(default=webapp.farms.models.new_id, editable=False, max_length=100)),
                ('digest', models.CharField(blank=True, editable=False, max_length=32)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('time', models.TimeField(blank=True, null=True, verbose_name='time')),
                ('kg', models.FloatField(validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(10000000)], verbose_name='weight picked')),
                ('berry_g', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0.1), django.core.validators.MaxValueValidator(25)], verbose_name='berry weight in grams')),
                ('pass_number', models.PositiveSmallIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(366)], verbose_name='pass')),
                ('batch', models.ForeignKey(blank=True, editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='%(class)ss', to='farms.importbatch')),
                ('block', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='farms.block')),
                ('created_by', models.ForeignKey(blank=True, editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('farm', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='farms.farm')),
                ('row', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='%(class)ss', to='farms.row')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='WeatherDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(verbose_name='date')),
                ('tmin_c', models.FloatField(validators=[django.core.validators.MinValueValidator(-60), django.core.validators.MaxValueValidator(60)], verbose_name='lowest temperature')),
                ('tmax_c', models.FloatField(validators=[django.core.validators.MinValueValidator(-60), django.core.validators.MaxValueValidator(60)], verbose_name='highest temperature')),
                ('source', models.CharField(choices=[('farm', "The farm's own records"), ('open_meteo', 'Open-Meteo'), ('outlook', 'Open-Meteo forecast')], default='farm', max_length=10)),
                ('batch', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='weather', to='farms.importbatch')),
                ('farm', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='weather', to='farms.farm')),
            ],
            options={
                'ordering': ['day'],
            },
        ),
        migrations.AddConstraint(
            model_name='block',
            constraint=models.UniqueConstraint(fields=('farm', 'key'), name='one_block_per_name'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('farm', 'user'), name='one_role_per_farm'),
        ),
        migrations.AddConstraint(
            model_name='row',
            constraint=models.UniqueConstraint(fields=('block', 'key'), name='one_row_per_name'),
        ),
        migrations.AddIndex(
            model_name='pick',
            index=models.Index(fields=['block', 'day'], name='pick_block_day'),
        ),
        migrations.AddConstraint(
            model_name='pick',
            constraint=models.UniqueConstraint(fields=('farm', 'external_id'), name='one_pick_per_id'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.UniqueConstraint(fields=('farm', 'day'), name='one_weather_per_day'),
        ),
    ]
