# One image for servers and workers. docs/scaling.md says how to run it.
FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/lineage && /opt/lineage/bin/pip install --no-cache-dir '.[arrow,kafka,oidc,postgres,redis]'

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data lineage \
    && install -d -o lineage -g lineage -m 700 /data
COPY --from=build /opt/lineage /opt/lineage
ENV PATH=/opt/lineage/bin:$PATH LINEAGE_DATA_DIR=/data LINEAGE_AUTH=required
USER 10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=6); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["lineage-viewer"]
CMD ["serve", "--host", "0.0.0.0"]
