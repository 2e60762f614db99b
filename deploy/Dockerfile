# Build from the root of the checkout: docker build -f deploy/Dockerfile -t streamreid .
FROM python:3.14-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

COPY setup.cfg pyproject.toml README.md LICENSE /src/
COPY streamreid /src/streamreid
COPY plugins /src/plugins
RUN pip install --no-cache-dir "/src[run,openvino]" && rm -r /src

RUN useradd --uid 1000 --create-home streamreid \
    && install -d -o streamreid -m 700 /var/lib/streamreid /var/cache/streamreid
USER streamreid
WORKDIR /var/lib/streamreid
ENV STREAMREID_MODELS=/var/lib/streamreid/models NUMBA_CACHE_DIR=/var/cache/streamreid/numba

# Compiles the kernels for the processor that builds the image. Another kind compiles its own at the first start.
RUN python -c "from streamreid import Engine; Engine().warm_up()"

VOLUME /var/lib/streamreid
EXPOSE 8080
ENTRYPOINT ["streamreid"]
CMD ["run", "/etc/streamreid/site.toml", "--state", "/var/lib/streamreid/state", "--web-host", "0.0.0.0"]
