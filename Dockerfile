# docs/deployment.md says how to run it.

FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
# A cache fits only the processor that filled it, so the built-in components are compiled for a
# baseline processor and go into the binary.
RUN cargo run --locked --profile dist --package filecell-bindings --bin precompile -- /precompiled \
    && FILECELL_PRECOMPILED=/precompiled \
        cargo build --locked --profile dist --package filecell-bindings --bin filecell-packaged

FROM debian:bookworm-slim
COPY --from=build /source/target/dist/filecell-packaged /usr/local/bin/filecell
COPY LICENSE-APACHE LICENSE-MIT THIRD-PARTY-NOTICES.txt /usr/share/doc/filecell/
RUN install -d -o 10001 -g 10001 -m 700 /var/cache/filecell /var/lib/filecell /srv/tenants
USER 10001:10001
ENV XDG_CACHE_HOME=/var/cache XDG_STATE_HOME=/var/lib
# An image that adds tools of its own runs this again, with its --config.
RUN ["filecell", "prepare"]
VOLUME ["/var/lib/filecell", "/srv/tenants"]
EXPOSE 8787
ENTRYPOINT ["filecell"]
CMD ["serve", "--http", "0.0.0.0:8787", "--config", "/etc/filecell/filecell.toml"]
