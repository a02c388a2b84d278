# Untested: no Docker engine was at hand. From the repository's root: docker build -f docs/deploy/Dockerfile .
FROM rust:1.96-bookworm AS build
WORKDIR /r2a
COPY . .
RUN make install PREFIX=/usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home r2a
COPY --from=build /usr/local/bin/r2a /usr/local/bin/r2a
USER r2a
# SQLite's file, the jobs' folders and the pretrained models.
VOLUME /home/r2a
EXPOSE 8080
ENTRYPOINT ["r2a"]
CMD ["serve", "--addr", "0.0.0.0:8080"]
