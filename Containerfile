# The server as an image: `podman build -t tailmark .`, or `docker build -f Containerfile -t tailmark .`
ARG BASE=debian:12-slim

FROM $BASE AS build
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends make
COPY .ci/needs /source/.ci/
WORKDIR /source
RUN .ci/needs runner+server+web+deb
COPY . .
RUN make deb CFLAGS=-O2 MAINTAINER='Tailmark <root@localhost>'

FROM $BASE
COPY --from=build /source/build/deb/*.deb /tmp/
RUN apt-get update -qq && useradd --system --uid 900 --user-group --home-dir /var/lib/tailmark tailmark && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ca-certificates /tmp/*.deb && \
    install -d -m 700 -o tailmark -g tailmark /var/lib/tailmark && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 900:900
WORKDIR /var/lib/tailmark
VOLUME /var/lib/tailmark
EXPOSE 8080
# For `podman exec CONTAINER tailmark login`, and the other commands of the admin.
ENV TAILMARK_SERVER=http://127.0.0.1:8080 TAILMARK_TOKEN_FILE=/var/lib/tailmark/tailmark.db.admin-token
ENTRYPOINT ["tailmark-server", "--listen", "0.0.0.0:8080"]
