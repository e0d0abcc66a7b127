; Gathers, offsets, atomics, queries, and 16-bit data and addresses, on descriptors that are passed by value.
;
; RUN: verify {} {--against=llc,--seed=1} --mcpu gfx900 --local 4 --arg f32[32] --arg image2d(4x4,r):f32[16]=iota --arg sampler:clamp_to_edge --arg image1d(r):u32[4]=iota
; BUFFER 0: [4 + i // 8, min(5 + i // 8, 7), min(1 + i // 8, 3), i // 8, min(i // 8 + 1, 3) + 8, 12 + i // 8, 4, i // 8][i % 8]
; BUFFER 3: i + 10

define amdgpu_kernel void @look(ptr addrspace(1) %out, <8 x i32> %image, <4 x i32> %sampler, <8 x i32> %counters) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %left = uitofp i32 %t to float
  %x = fadd float %left, 1.0
  %four = call <4 x float> @llvm.amdgcn.image.gather4.lz.2d(i32 1, float %x, float 1.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %moved = call float @llvm.amdgcn.image.sample.lz.o.2d(i32 1, i32 513, float %left, float 0.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %short = trunc i32 %t to i16
  %half = call half @llvm.amdgcn.image.load.2d(i32 1, i16 %short, i16 3, <8 x i32> %image, i32 0, i32 0)
  %wide = fpext half %half to float
  %size = call float @llvm.amdgcn.image.getresinfo.2d(i32 2, i32 0, <8 x i32> %image, i32 0, i32 0)
  %rows = bitcast float %size to i32
  %height = uitofp i32 %rows to float
  %count = call i32 @llvm.amdgcn.image.atomic.add.1d(i32 10, i32 %t, <8 x i32> %counters, i32 0, i32 0)
  %old = uitofp i32 %count to float
  %a = insertelement <4 x float> poison, float %moved, i32 0
  %b = insertelement <4 x float> %a, float %wide, i32 1
  %c = insertelement <4 x float> %b, float %height, i32 2
  %d = insertelement <4 x float> %c, float %old, i32 3
  %first = getelementptr [2 x <4 x float>], ptr addrspace(1) %out, i32 %t, i32 0
  %second = getelementptr [2 x <4 x float>], ptr addrspace(1) %out, i32 %t, i32 1
  store <4 x float> %four, ptr addrspace(1) %first
  store <4 x float> %d, ptr addrspace(1) %second
  ret void
}
