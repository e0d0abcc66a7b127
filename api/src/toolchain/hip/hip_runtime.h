// gcnsim's own small HIP header, for machines that have no HIP.
#pragma once

#define __HIP_PLATFORM_AMD__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(items, ...) __attribute__((amdgpu_flat_work_group_size(1, items)))
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// Built-ins have no lines of their own, so what they do is laid at the line that calls them.
#define __GCNSIM_DEVICE static __device__ inline __attribute__((always_inline, nodebug))
#define __GCNSIM_BOTH __host__ __device__ inline __attribute__((always_inline, nodebug))

#include <stddef.h>
#include <stdint.h>

#include "gcnsim_types.h"
#include "gcnsim_device.h"
#include "gcnsim_math.h"
#include "hip_runtime_api.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
