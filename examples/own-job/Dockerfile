# The image needs the job's binary and nothing of Howdah's. From the root of the repository:
#
#   docker build --file examples/own-job/Dockerfile --tag localhost/word-lengths:dev .

FROM rust:1.95-slim-bookworm AS compile
COPY . /source
WORKDIR /source/examples/own-job
RUN cp ../../Cargo.lock . && cargo build --release

FROM debian:bookworm-slim
COPY --from=compile /source/examples/own-job/target/release/word-lengths /word-lengths
USER 1000:1000
