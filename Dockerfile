FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY models models
COPY service service
COPY clients clients
# hadolint ignore=DL3013
RUN python -m venv /opt/intone && /opt/intone/bin/pip install --no-cache-dir .

FROM python:3.13-slim
COPY --from=build /opt/intone /opt/intone
# Kernels are compiled for the processor that they run on, so at the first start and not here.
# Where /tmp is read-only too, they are compiled at every start.
ENV PATH=/opt/intone/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/intone-kernels \
    INTONE_HOST=0.0.0.0 \
    INTONE_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ['INTONE_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["intone"]
CMD ["serve"]
