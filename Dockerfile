# Any Debian image with Node 20.19 or later and git 2.38 or later.
ARG BASE_IMAGE=node:24-bookworm

FROM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r scripts && find src -name '*.ts' -delete

FROM ${BASE_IMAGE}
COPY --from=build /app /app
RUN install -d -o 1000 -g 1000 -m 700 /data \
  && chmod +x /app/dist/app/main.js \
  && ln -s /app/dist/app/main.js /usr/local/bin/fix-me
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 FIX_ME_DATA=/data
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["fix-me"]
CMD ["serve"]
