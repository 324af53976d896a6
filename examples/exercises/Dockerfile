# From the root of the repository:
#
#   docker build --file examples/exercises/Dockerfile --tag localhost/howdah-exercises:dev .

FROM rust:1.95-slim-bookworm AS compile
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package howdah-exercises

FROM debian:bookworm-slim
COPY --from=compile /source/target/release/exercises /usr/local/bin/exercises
USER 1000:1000
