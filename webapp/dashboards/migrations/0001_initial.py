import django.db.models.deletion
import django.utils.timezone
import uuid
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
            name='WeeklyMail',
            fields=[
                ('membership', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='weekly_mail', serialize=False, to='farms.membership')),
                ('wanted', models.BooleanField(default=True)),
                ('language', models.CharField(max_length=8)),
                ('token', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('sent_for', models.DateField(blank=True, null=True)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('failed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Note',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(verbose_name='date')),
                ('text', models.TextField(max_length=4000, verbose_name='note')),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('block', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='farms.block')),
                ('farm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='farms.farm')),
            ],
            options={
                'ordering': ['-day', '-id'],
            },
        ),
    ]
