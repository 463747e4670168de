"""The static library in a program with kernels, names and a CUDA runtime of its own."""

import shutil
import subprocess

import pytest

from processes import BINARY, ROOT, SAMPLE_PHOTO

STATIC = BINARY.with_name("libcornerd.a")
DEPENDENCIES = ["expat", "jansson", "libjpeg", "libexif", "libpng", "yaml-0.1", "zlib"]

# The engine looks for a GPU through the library's runtime, after the program has used its own.
CUDA_PROGRAM = """
#include <cornerd.h>
#include <cstdio>
extern "C" int problem_set() { return 0; } /* a name that the library has inside */
__global__ void kernel() {}
int main(int, char **arguments)
{
    kernel<<<1, 1>>>();
    cudaDeviceSynchronize();
    cornerd_engine *engine;
    cornerd_features *found;
    if (cornerd_engine_open(NULL, &engine, NULL) ||
        cornerd_find_features(engine, cornerd_from_path(arguments[1]), NULL, &found, NULL))
        return 1;
    printf("%g %g", found->corners[0], found->corners[1]);
    cornerd_free(found);
    cornerd_engine_close(engine);
    return problem_set();
}
"""


def output(*command):
    return subprocess.check_output(command, text=True)


def test_the_static_library_links_beside_a_programs_own_cuda_runtime(tmp_path):
    nvcc = shutil.which("nvcc") or pytest.skip("there is no CUDA toolkit")
    (tmp_path / "main.cu").write_text(CUDA_PROGRAM)
    libraries = output("pkg-config", "--libs", *DEPENDENCIES).split()
    sources = [f"-I{ROOT}/include", tmp_path / "main.cu", STATIC, *libraries]
    output(nvcc, *sources, "-o", tmp_path / "main")
    assert output(tmp_path / "main", SAMPLE_PHOTO) == "332 228"
