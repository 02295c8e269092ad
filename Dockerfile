# The site and its workers, without PyTorch. The wheels of pillow-heif and PyAV bundle GPL codecs (x264, x265),
# so whoever passes this image on takes on the GPL's duties.
FROM python:3.11-slim AS build
RUN python -m venv /opt/bluecast
COPY requirements.txt .
RUN /opt/bluecast/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . /source
RUN /opt/bluecast/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.11-slim
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home bluecast && install -d -o bluecast -g bluecast /data /secrets
COPY --from=build /opt/bluecast /opt/bluecast
ENV PATH=/opt/bluecast/bin:$PATH BLUECAST_DATA_DIR=/data PYTHONUNBUFFERED=1
USER bluecast
WORKDIR /data
EXPOSE 8000
CMD ["bluecast", "serve", "--lan", "--no-link"]
