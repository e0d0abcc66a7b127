; As LLVM 3.8 wrote it: typed pointers, the old address spaces, and no calling conventions.
target datalayout = "e-p:32:32-p1:64:64-p2:64:64-p3:32:32-p4:64:64-p5:32:32-p24:64:64-i64:64-n32:64"

%node = type { i32, %node addrspace(1)* }

@table = internal addrspace(2) constant [2 x i32] [i32 10, i32 20], align 4
@tile = internal addrspace(3) global [64 x i32] undef, align 4

define void @k(i32 addrspace(1)* nocapture %out) #0 {
  %own = alloca [2 x i32], align 4
  %t = call i32 @llvm.r600.read.tidig.x() #1
  %bytes = bitcast [2 x i32]* %own to i8*
  call void @llvm.lifetime.start(i64 8, i8* %bytes)
  call void @llvm.memcpy.p0i8.p2i8.i64(i8* %bytes, i8 addrspace(2)* bitcast ([2 x i32] addrspace(2)* @table to i8 addrspace(2)*), i64 8, i32 4, i1 false)
  %odd = and i32 %t, 1
  %entry = getelementptr inbounds [2 x i32], [2 x i32]* %own, i32 0, i32 %odd
  %value = load i32, i32* %entry
  %cell = getelementptr [64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 %t
  store i32 %value, i32 addrspace(3)* %cell
  call void @llvm.AMDGPU.barrier.local()
  %second = load i32, i32 addrspace(3)* getelementptr inbounds ([64 x i32], [64 x i32] addrspace(3)* @tile, i32 0, i32 1)
  %sum = add i32 %value, %second
  %at = getelementptr i32, i32 addrspace(1)* %out, i32 %t
  store i32 %sum, i32 addrspace(1)* %at
  ret void
}

define void @pixel(float %x) #2 {
  ret void
}

declare i32 @llvm.r600.read.tidig.x() #1
declare void @llvm.AMDGPU.barrier.local()
declare void @llvm.lifetime.start(i64, i8* nocapture)
declare void @llvm.memcpy.p0i8.p2i8.i64(i8* nocapture, i8 addrspace(2)* nocapture readonly, i64, i32, i1)

attributes #0 = { nounwind }
attributes #1 = { nounwind readnone }
attributes #2 = { "ShaderType"="0" }
