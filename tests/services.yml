# The programs that the tests of the production set-up need: micromamba create -n bluecast -f tests/services.yml
channels: [conda-forge]
dependencies:
  - caddy=2
  - docker-compose=5
  - postgresql=18
  - redis-server=8
  - seaweedfs=4.18
