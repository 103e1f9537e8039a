# One image for the web server, the workers and the scheduler. The build context is the repository's root.
FROM python:3.14-slim-bookworm AS build

# PyTorch's CPU build is about 3 GB smaller. The GPU worker sets this to PyPI, whose build has CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ARG PIP_INDEX_URL=https://pypi.org/simple
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/xinglin/bin:$PATH
WORKDIR /source

RUN python -m venv /opt/xinglin
COPY requirements.txt ./
RUN pip install --no-deps --constraint requirements.txt --index-url "$TORCH_INDEX" torch
COPY pyproject.toml README.md ./
COPY clinic clinic
COPY ml ml
COPY static static
COPY templates templates
RUN pip install --constraint requirements.txt .

FROM python:3.14-slim-bookworm

# curl is for the health check, libgomp for LightGBM, and openssl for the certificate.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl libgomp1 openssl \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data xinglin \
    && install --directory --owner xinglin --group xinglin --mode 700 /data
COPY --from=build /opt/xinglin /opt/xinglin

# The rest of the file system is read-only, so numba keeps its compiled code in /tmp.
ENV PATH=/opt/xinglin/bin:$PATH XINGLIN_DATA=/data NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
CMD ["xinglin", "serve", "--host", "0.0.0.0"]
