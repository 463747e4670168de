/* Every kernel, as NAME_simd, for the instruction set that the including file has chosen. */
#pragma once

#include "cpu/simd/brief.h"
#include "cpu/simd/contrast.h"
#include "cpu/simd/dense.h"
#include "cpu/simd/disparity.h"
#include "cpu/simd/fast.h"
#include "cpu/simd/flow.h"
#include "cpu/simd/match.h"
#include "cpu/simd/orb.h"
#include "cpu/simd/prepare.h"
#include "cpu/simd/resize.h"
#include "cpu/simd/score.h"
#include "cpu/simd/sift_patch.h"
#include "cpu/simd/sift_space.h"
#include "cpu/simd/subpixel.h"

#define SIMD_KERNEL_ENTRY(name) .name = name##_simd,
