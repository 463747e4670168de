# From the repository's root: docker build -f docker/Dockerfile -t cornerd .
#
# The two images must be the same release of Debian or Ubuntu. The binary holds the CUDA runtime,
# so only the first needs CUDA; without nvcc there, cornerd is built for the CPU alone.
ARG BUILD_IMAGE=nvidia/cuda:12.8.1-devel-ubuntu24.04
ARG BASE_IMAGE=ubuntu:24.04

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build
COPY . .
ARG MAKE_ARGUMENTS=
RUN make -j"$(nproc)" CUDA_ARCHS=all ${MAKE_ARGUMENTS} install DESTDIR=/staged \
    && strip /staged/usr/local/bin/cornerd \
    && docker/runtime-packages build/cornerd >/staged/packages

FROM ${BASE_IMAGE}
COPY --from=build /staged/packages /tmp/packages
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends </tmp/packages \
    && apt-get clean \
    && rm -r /var/lib/apt/lists/* /tmp/packages
COPY --from=build /staged/usr/local/bin/ /usr/local/bin/
ENV CORNERD_HOST=0.0.0.0 \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 65532:65532
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["cornerd", "health"]
ENTRYPOINT ["cornerd"]
CMD ["serve"]
