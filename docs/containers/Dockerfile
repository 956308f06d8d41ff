# From the top of the checkout:  docker build -f docs/containers/Dockerfile -t zuno .
# docs/platforms.md gives the options that `docker run` needs.
FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
ARG VERSION=dev
RUN GOWORK=off make build VERSION="$VERSION"

FROM docker.io/library/debian:bookworm-slim
# Add the tools that your commands need.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --user-group zuno \
 && install -d -o zuno -g zuno -m 0755 /workspace /home/zuno \
 && install -d -m 1777 /state
COPY --from=build /src/bin/ /usr/local/bin/

# Any user may make a directory in /state, so --user can match a mounted workspace's owner.
ENV HOME=/home/zuno ZUNO_STATE_DIR=/state/zuno XDG_CACHE_HOME=/state/cache
# A number, because Kubernetes cannot check runAsNonRoot against a name.
USER 1000:1000
# Zuno refuses / and the home directory as workspaces.
WORKDIR /workspace
ENTRYPOINT ["/usr/local/bin/zuno"]
CMD ["doctor"]
