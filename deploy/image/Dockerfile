# From the top of the checkout: docker build -f deploy/image/Dockerfile -t wayfix .
FROM debian:12-slim AS build
COPY tools /src/tools
RUN /src/tools/install-packages build package
COPY . /src
RUN --mount=type=cache,target=/root/.cache/ccache \
    /src/dev build && cpack --config /src/build/CPackConfig.cmake -B /packages

FROM debian:12-slim
# Debian's OpenCV depends on OpenGL, which brings in drivers and a compiler that are never loaded.
RUN --mount=from=build,source=/packages,target=/packages \
    groupadd --gid 10001 wayfix && \
    useradd --uid 10001 --gid wayfix --home-dir /var/lib/wayfix --shell /usr/sbin/nologin wayfix && \
    apt-get update && \
    apt-get install -y --no-install-recommends /packages/wayfix-server_*.deb && \
    dpkg --purge --force-depends libglx-mesa0 libgl1-mesa-dri libllvm15 libz3-4 libxml2 libicu72 && \
    rm -rf /var/lib/apt/lists/*
COPY deploy/image/server.yaml /etc/wayfix/server.yaml
USER 10001:10001
VOLUME /var/lib/wayfix
EXPOSE 50051 9464
HEALTHCHECK --interval=10s --start-period=10m \
    CMD ["wayfix-server", "--config", "/etc/wayfix/server.yaml", "ready"]
ENTRYPOINT ["wayfix-server", "--config", "/etc/wayfix/server.yaml"]
