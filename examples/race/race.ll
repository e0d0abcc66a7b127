; ModuleID = 'race.cl'
source_filename = "race.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@reverse.words = internal unnamed_addr addrspace(3) global [128 x i32] undef, align 4

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none)
define protected amdgpu_kernel void @reverse(ptr addrspace(1) noundef align 4 captures(none) %data) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 !reqd_work_group_size !20 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !21
  %1 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !24
  %2 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr(), !dbg !24
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %2, i64 4, !dbg !24
  %4 = load i16, ptr addrspace(4) %3, align 4, !dbg !24, !tbaa !25
  %5 = zext i16 %4 to i32, !dbg !24
  %6 = mul i32 %1, %5, !dbg !24
  %7 = add i32 %6, %0, !dbg !24
  %8 = zext i32 %7 to i64, !dbg !24
  %9 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !24
  %10 = getelementptr inbounds nuw i8, ptr addrspace(4) %9, i64 40, !dbg !24
  %11 = load i64, ptr addrspace(4) %10, align 8, !dbg !24, !tbaa !27
  %12 = getelementptr i32, ptr addrspace(1) %data, i64 %11, !dbg !29
  %arrayidx.i = getelementptr i32, ptr addrspace(1) %12, i64 %8, !dbg !29
  %13 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !dbg !29, !tbaa !9, !amdgpu.noclobber !15
  %arrayidx2.i = getelementptr inbounds nuw i32, ptr addrspace(3) @reverse.words, i32 %0, !dbg !30
  store i32 %13, ptr addrspace(3) %arrayidx2.i, align 4, !dbg !31, !tbaa !9
  %14 = sub nsw i32 127, %0, !dbg !32
  %arrayidx4.i = getelementptr inbounds nuw i32, ptr addrspace(3) @reverse.words, i32 %14, !dbg !32
  %15 = load i32, ptr addrspace(3) %arrayidx4.i, align 4, !dbg !32, !tbaa !9
  store i32 %15, ptr addrspace(1) %arrayidx.i, align 4, !dbg !33, !tbaa !9
  ret void, !dbg !34
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #2

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) "amdgpu-flat-work-group-size"="128,128" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) "amdgpu-flat-work-group-size"="128,128" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "race.cl", directory: ".", checksumkind: CSK_MD5, checksum: "21fca36b5fd13f1c9b1575b065ebb42f")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!3 = !{i32 7, !"Dwarf Version", i32 5}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 1, i32 2}
!8 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!9 = !{!10, !10, i64 0}
!10 = !{!"int", !11, i64 0}
!11 = !{!"omnipotent char", !12, i64 0}
!12 = !{!"Simple C/C++ TBAA"}
!13 = distinct !DISubprogram(name: "reverse", scope: !1, file: !1, line: 5, type: !14, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1}
!17 = !{!"none"}
!18 = !{!"uint*"}
!19 = !{!""}
!20 = !{i32 128, i32 1, i32 1}
!21 = !DILocation(line: 8, column: 15, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "reverse", scope: !1, file: !1, line: 5, type: !14, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 6, column: 1, scope: !13)
!24 = !DILocation(line: 10, column: 22, scope: !22, inlinedAt: !23)
!25 = !{!26, !26, i64 0}
!26 = !{!"short", !11, i64 0}
!27 = !{!28, !28, i64 0}
!28 = !{!"long", !11, i64 0}
!29 = !DILocation(line: 10, column: 17, scope: !22, inlinedAt: !23)
!30 = !DILocation(line: 10, column: 5, scope: !22, inlinedAt: !23)
!31 = !DILocation(line: 10, column: 15, scope: !22, inlinedAt: !23)
!32 = !DILocation(line: 11, column: 30, scope: !22, inlinedAt: !23)
!33 = !DILocation(line: 11, column: 28, scope: !22, inlinedAt: !23)
!34 = !DILocation(line: 12, column: 1, scope: !13)
!35 = !DILocation(line: 8, column: 15, scope: !22)
!36 = !DILocation(line: 10, column: 22, scope: !22)
!37 = !DILocation(line: 10, column: 17, scope: !22)
!38 = !DILocation(line: 10, column: 5, scope: !22)
!39 = !DILocation(line: 10, column: 15, scope: !22)
!40 = !DILocation(line: 11, column: 30, scope: !22)
!41 = !DILocation(line: 11, column: 28, scope: !22)
!42 = !DILocation(line: 12, column: 1, scope: !22)
