# This file is untested: no image has been built from it.
# From the top of the repository: docker build -f server/deploy/Dockerfile -t spritecast-server .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p spritecast-server

FROM debian:bookworm-slim
# For a NATS at tls://, and for `backup` and `restore` at https://.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
RUN useradd --system --uid 10001 spritecast && install -d -o spritecast /data
COPY --from=build /source/target/release/spritecast-server /usr/local/bin/
USER 10001
# On this address it starts only with SPRITECAST_TOKEN, SPRITECAST_TOKENS or SPRITECAST_ANONYMOUS.
ENV SPRITECAST_LISTEN=0.0.0.0:7878 SPRITECAST_DATA=/data SPRITECAST_LOG_FORMAT=json
VOLUME /data
EXPOSE 7878
ENTRYPOINT ["spritecast-server"]
