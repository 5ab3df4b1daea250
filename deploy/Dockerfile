# UNTESTED: this image has not been built or run.
# One image for servers and workers. From the repository's root: docker build -f deploy/Dockerfile -t millrace .
# Temporal's SDK needs glibc, so Alpine will not do.
FROM node:22-bookworm AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack --ignore-scripts --pack-destination /tmp
WORKDIR /opt/millrace
RUN echo '{"private": true, "allowScripts": {"better-sqlite3": true}}' > package.json \
 && npm install /tmp/millrace-*.tgz \
      @temporalio/activity@1 @temporalio/client@1 @temporalio/envconfig@1 @temporalio/worker@1 @temporalio/workflow@1

FROM node:22-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates procps tini \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o node -g node /project /project/.millrace
COPY --from=build /opt/millrace /opt/millrace
ENV PATH=/opt/millrace/node_modules/.bin:$PATH
USER node
WORKDIR /project
ENTRYPOINT ["tini", "--", "millrace"]
CMD ["worker"]
