; ModuleID = 'sgemm.cl'
source_filename = "sgemm.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@sgemm.tile_a = internal unnamed_addr addrspace(3) global [16 x [16 x float]] undef, align 4
@sgemm.tile_b = internal unnamed_addr addrspace(3) global [16 x [16 x float]] undef, align 4

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @sgemm(ptr addrspace(1) noundef writeonly align 4 captures(none) %c, ptr addrspace(1) noundef readonly align 4 captures(none) %a, ptr addrspace(1) noundef readonly align 4 captures(none) %b, i32 noundef %n, i32 noundef %k) local_unnamed_addr #0 !dbg !13 !kernel_arg_addr_space !16 !kernel_arg_access_qual !17 !kernel_arg_type !18 !kernel_arg_base_type !18 !kernel_arg_type_qual !19 !reqd_work_group_size !20 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !21
  %1 = tail call i32 @llvm.amdgcn.workitem.id.y(), !dbg !24
  %2 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !25
  %3 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr(), !dbg !25
  %4 = getelementptr inbounds nuw i8, ptr addrspace(4) %3, i64 4, !dbg !25
  %5 = load i16, ptr addrspace(4) %4, align 4, !dbg !25, !tbaa !26
  %6 = zext i16 %5 to i32, !dbg !25
  %7 = mul i32 %2, %6, !dbg !25
  %8 = add i32 %7, %0, !dbg !25
  %9 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !25
  %10 = getelementptr inbounds nuw i8, ptr addrspace(4) %9, i64 40, !dbg !25
  %11 = load i64, ptr addrspace(4) %10, align 8, !dbg !25, !tbaa !28
  %12 = trunc i64 %11 to i32, !dbg !25
  %conv4.i = add i32 %8, %12, !dbg !25
  %13 = tail call i32 @llvm.amdgcn.workgroup.id.y(), !dbg !30
  %14 = getelementptr inbounds nuw i8, ptr addrspace(4) %3, i64 6, !dbg !30
  %15 = load i16, ptr addrspace(4) %14, align 2, !dbg !30, !tbaa !26
  %16 = zext i16 %15 to i32, !dbg !30
  %17 = mul i32 %13, %16, !dbg !30
  %18 = add i32 %17, %1, !dbg !30
  %19 = getelementptr inbounds nuw i8, ptr addrspace(4) %9, i64 48, !dbg !30
  %20 = load i64, ptr addrspace(4) %19, align 8, !dbg !30, !tbaa !28
  %21 = trunc i64 %20 to i32, !dbg !30
  %conv6.i = add i32 %18, %21, !dbg !30
  %cmp.i3.not = icmp eq i32 %k, 0, !dbg !31
  br i1 %cmp.i3.not, label %__clang_ocl_kern_imp_sgemm.exit, label %for.body.i.lr.ph, !dbg !32

for.body.i.lr.ph:                                 ; preds = %entry
  %mul.i = mul i32 %conv6.i, %k
  %add.i = add i32 %mul.i, %0
  %arrayidx10.i = getelementptr inbounds nuw [16 x float], ptr addrspace(3) @sgemm.tile_a, i32 %1
  %arrayidx12.i = getelementptr inbounds nuw float, ptr addrspace(3) %arrayidx10.i, i32 %0
  %arrayidx19.i = getelementptr inbounds nuw [16 x float], ptr addrspace(3) @sgemm.tile_b, i32 %1
  %arrayidx21.i = getelementptr inbounds nuw float, ptr addrspace(3) %arrayidx19.i, i32 %0
  %invariant.gep = getelementptr inbounds nuw float, ptr addrspace(3) @sgemm.tile_b, i32 %0
  %arrayidx30.i.1 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 4
  %gep.1 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 64
  %arrayidx30.i.2 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 8
  %gep.2 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 128
  %arrayidx30.i.3 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 12
  %gep.3 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 192
  %arrayidx30.i.4 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 16
  %gep.4 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 256
  %arrayidx30.i.5 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 20
  %gep.5 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 320
  %arrayidx30.i.6 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 24
  %gep.6 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 384
  %arrayidx30.i.7 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 28
  %gep.7 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 448
  %arrayidx30.i.8 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 32
  %gep.8 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 512
  %arrayidx30.i.9 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 36
  %gep.9 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 576
  %arrayidx30.i.10 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 40
  %gep.10 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 640
  %arrayidx30.i.11 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 44
  %gep.11 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 704
  %arrayidx30.i.12 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 48
  %gep.12 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 768
  %arrayidx30.i.13 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 52
  %gep.13 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 832
  %arrayidx30.i.14 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 56
  %gep.14 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 896
  %arrayidx30.i.15 = getelementptr inbounds nuw i8, ptr addrspace(3) %arrayidx10.i, i32 60
  %gep.15 = getelementptr inbounds nuw i8, ptr addrspace(3) %invariant.gep, i32 960
  br label %for.body.i, !dbg !32

for.body.i:                                       ; preds = %for.body.i.lr.ph, %for.body.i
  %base.0.i5 = phi i32 [ 0, %for.body.i.lr.ph ], [ %add37.i, %for.body.i ]
  %sum.0.i4 = phi float [ 0.000000e+00, %for.body.i.lr.ph ], [ %71, %for.body.i ]
  %add8.i = add i32 %add.i, %base.0.i5, !dbg !33
  %idxprom.i = zext i32 %add8.i to i64, !dbg !34
  %arrayidx.i = getelementptr inbounds nuw float, ptr addrspace(1) %a, i64 %idxprom.i, !dbg !34
  %22 = load float, ptr addrspace(1) %arrayidx.i, align 4, !dbg !34, !tbaa !35, !amdgpu.noclobber !15
  store float %22, ptr addrspace(3) %arrayidx12.i, align 4, !dbg !37, !tbaa !35
  %add13.i = add i32 %base.0.i5, %1, !dbg !38
  %mul14.i = mul i32 %add13.i, %n, !dbg !39
  %add15.i = add i32 %mul14.i, %conv4.i, !dbg !40
  %idxprom16.i = zext i32 %add15.i to i64, !dbg !41
  %arrayidx17.i = getelementptr inbounds nuw float, ptr addrspace(1) %b, i64 %idxprom16.i, !dbg !41
  %23 = load float, ptr addrspace(1) %arrayidx17.i, align 4, !dbg !41, !tbaa !35, !amdgpu.noclobber !15
  store float %23, ptr addrspace(3) %arrayidx21.i, align 4, !dbg !42, !tbaa !35
  fence syncscope("workgroup") release, !dbg !43
  tail call void @llvm.amdgcn.s.barrier(), !dbg !43
  fence syncscope("workgroup") acquire, !dbg !43
  %24 = load float, ptr addrspace(3) %arrayidx10.i, align 4, !dbg !44, !tbaa !35
  %25 = load float, ptr addrspace(3) %invariant.gep, align 4, !dbg !45, !tbaa !35
  %26 = tail call float @llvm.fmuladd.f32(float %24, float %25, float %sum.0.i4), !dbg !46
  %27 = load float, ptr addrspace(3) %arrayidx30.i.1, align 4, !dbg !44, !tbaa !35
  %28 = load float, ptr addrspace(3) %gep.1, align 4, !dbg !45, !tbaa !35
  %29 = tail call float @llvm.fmuladd.f32(float %27, float %28, float %26), !dbg !46
  %30 = load float, ptr addrspace(3) %arrayidx30.i.2, align 4, !dbg !44, !tbaa !35
  %31 = load float, ptr addrspace(3) %gep.2, align 4, !dbg !45, !tbaa !35
  %32 = tail call float @llvm.fmuladd.f32(float %30, float %31, float %29), !dbg !46
  %33 = load float, ptr addrspace(3) %arrayidx30.i.3, align 4, !dbg !44, !tbaa !35
  %34 = load float, ptr addrspace(3) %gep.3, align 4, !dbg !45, !tbaa !35
  %35 = tail call float @llvm.fmuladd.f32(float %33, float %34, float %32), !dbg !46
  %36 = load float, ptr addrspace(3) %arrayidx30.i.4, align 4, !dbg !44, !tbaa !35
  %37 = load float, ptr addrspace(3) %gep.4, align 4, !dbg !45, !tbaa !35
  %38 = tail call float @llvm.fmuladd.f32(float %36, float %37, float %35), !dbg !46
  %39 = load float, ptr addrspace(3) %arrayidx30.i.5, align 4, !dbg !44, !tbaa !35
  %40 = load float, ptr addrspace(3) %gep.5, align 4, !dbg !45, !tbaa !35
  %41 = tail call float @llvm.fmuladd.f32(float %39, float %40, float %38), !dbg !46
  %42 = load float, ptr addrspace(3) %arrayidx30.i.6, align 4, !dbg !44, !tbaa !35
  %43 = load float, ptr addrspace(3) %gep.6, align 4, !dbg !45, !tbaa !35
  %44 = tail call float @llvm.fmuladd.f32(float %42, float %43, float %41), !dbg !46
  %45 = load float, ptr addrspace(3) %arrayidx30.i.7, align 4, !dbg !44, !tbaa !35
  %46 = load float, ptr addrspace(3) %gep.7, align 4, !dbg !45, !tbaa !35
  %47 = tail call float @llvm.fmuladd.f32(float %45, float %46, float %44), !dbg !46
  %48 = load float, ptr addrspace(3) %arrayidx30.i.8, align 4, !dbg !44, !tbaa !35
  %49 = load float, ptr addrspace(3) %gep.8, align 4, !dbg !45, !tbaa !35
  %50 = tail call float @llvm.fmuladd.f32(float %48, float %49, float %47), !dbg !46
  %51 = load float, ptr addrspace(3) %arrayidx30.i.9, align 4, !dbg !44, !tbaa !35
  %52 = load float, ptr addrspace(3) %gep.9, align 4, !dbg !45, !tbaa !35
  %53 = tail call float @llvm.fmuladd.f32(float %51, float %52, float %50), !dbg !46
  %54 = load float, ptr addrspace(3) %arrayidx30.i.10, align 4, !dbg !44, !tbaa !35
  %55 = load float, ptr addrspace(3) %gep.10, align 4, !dbg !45, !tbaa !35
  %56 = tail call float @llvm.fmuladd.f32(float %54, float %55, float %53), !dbg !46
  %57 = load float, ptr addrspace(3) %arrayidx30.i.11, align 4, !dbg !44, !tbaa !35
  %58 = load float, ptr addrspace(3) %gep.11, align 4, !dbg !45, !tbaa !35
  %59 = tail call float @llvm.fmuladd.f32(float %57, float %58, float %56), !dbg !46
  %60 = load float, ptr addrspace(3) %arrayidx30.i.12, align 4, !dbg !44, !tbaa !35
  %61 = load float, ptr addrspace(3) %gep.12, align 4, !dbg !45, !tbaa !35
  %62 = tail call float @llvm.fmuladd.f32(float %60, float %61, float %59), !dbg !46
  %63 = load float, ptr addrspace(3) %arrayidx30.i.13, align 4, !dbg !44, !tbaa !35
  %64 = load float, ptr addrspace(3) %gep.13, align 4, !dbg !45, !tbaa !35
  %65 = tail call float @llvm.fmuladd.f32(float %63, float %64, float %62), !dbg !46
  %66 = load float, ptr addrspace(3) %arrayidx30.i.14, align 4, !dbg !44, !tbaa !35
  %67 = load float, ptr addrspace(3) %gep.14, align 4, !dbg !45, !tbaa !35
  %68 = tail call float @llvm.fmuladd.f32(float %66, float %67, float %65), !dbg !46
  %69 = load float, ptr addrspace(3) %arrayidx30.i.15, align 4, !dbg !44, !tbaa !35
  %70 = load float, ptr addrspace(3) %gep.15, align 4, !dbg !45, !tbaa !35
  %71 = tail call float @llvm.fmuladd.f32(float %69, float %70, float %68), !dbg !46
  fence syncscope("workgroup") release, !dbg !47
  tail call void @llvm.amdgcn.s.barrier(), !dbg !47
  fence syncscope("workgroup") acquire, !dbg !47
  %add37.i = add i32 %base.0.i5, 16, !dbg !48
  %cmp.i = icmp ult i32 %add37.i, %k, !dbg !31
  br i1 %cmp.i, label %for.body.i, label %__clang_ocl_kern_imp_sgemm.exit, !dbg !32, !llvm.loop !49

__clang_ocl_kern_imp_sgemm.exit:                  ; preds = %for.body.i, %entry
  %sum.0.i.lcssa = phi float [ 0.000000e+00, %entry ], [ %71, %for.body.i ], !dbg !51
  %mul39.i = mul i32 %conv6.i, %n, !dbg !52
  %add40.i = add i32 %mul39.i, %conv4.i, !dbg !53
  %idxprom41.i = zext i32 %add40.i to i64, !dbg !54
  %arrayidx42.i = getelementptr inbounds nuw float, ptr addrspace(1) %c, i64 %idxprom41.i, !dbg !54
  store float %sum.0.i.lcssa, ptr addrspace(1) %arrayidx42.i, align 4, !dbg !55, !tbaa !35
  ret void, !dbg !56
}

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #3

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #4

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { alwaysinline convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { convergent mustprogress nocallback nofree nounwind willreturn }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6}
!opencl.ocl.version = !{!7}
!llvm.ident = !{!8}
!llvm.errno.tbaa = !{!9}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "sgemm.cl", directory: ".", checksumkind: CSK_MD5, checksum: "a453b3fda4694e50d0d0af3f5b815cbc")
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
!13 = distinct !DISubprogram(name: "sgemm", scope: !1, file: !1, line: 6, type: !14, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!14 = !DISubroutineType(types: !15)
!15 = !{}
!16 = !{i32 1, i32 1, i32 1, i32 0, i32 0}
!17 = !{!"none", !"none", !"none", !"none", !"none"}
!18 = !{!"float*", !"float*", !"float*", !"uint", !"uint"}
!19 = !{!"", !"const", !"const", !"", !""}
!20 = !{i32 16, i32 16, i32 1}
!21 = !DILocation(line: 10, column: 14, scope: !22, inlinedAt: !23)
!22 = distinct !DISubprogram(name: "sgemm", scope: !1, file: !1, line: 6, type: !14, scopeLine: 7, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!23 = distinct !DILocation(line: 7, column: 1, scope: !13)
!24 = !DILocation(line: 10, column: 35, scope: !22, inlinedAt: !23)
!25 = !DILocation(line: 11, column: 16, scope: !22, inlinedAt: !23)
!26 = !{!27, !27, i64 0}
!27 = !{!"short", !11, i64 0}
!28 = !{!29, !29, i64 0}
!29 = !{!"long", !11, i64 0}
!30 = !DILocation(line: 11, column: 40, scope: !22, inlinedAt: !23)
!31 = !DILocation(line: 14, column: 30, scope: !22, inlinedAt: !23)
!32 = !DILocation(line: 14, column: 5, scope: !22, inlinedAt: !23)
!33 = !DILocation(line: 15, column: 41, scope: !22, inlinedAt: !23)
!34 = !DILocation(line: 15, column: 24, scope: !22, inlinedAt: !23)
!35 = !{!36, !36, i64 0}
!36 = !{!"float", !11, i64 0}
!37 = !DILocation(line: 15, column: 22, scope: !22, inlinedAt: !23)
!38 = !DILocation(line: 16, column: 32, scope: !22, inlinedAt: !23)
!39 = !DILocation(line: 16, column: 37, scope: !22, inlinedAt: !23)
!40 = !DILocation(line: 16, column: 41, scope: !22, inlinedAt: !23)
!41 = !DILocation(line: 16, column: 24, scope: !22, inlinedAt: !23)
!42 = !DILocation(line: 16, column: 22, scope: !22, inlinedAt: !23)
!43 = !DILocation(line: 17, column: 9, scope: !22, inlinedAt: !23)
!44 = !DILocation(line: 19, column: 20, scope: !22, inlinedAt: !23)
!45 = !DILocation(line: 19, column: 35, scope: !22, inlinedAt: !23)
!46 = !DILocation(line: 19, column: 17, scope: !22, inlinedAt: !23)
!47 = !DILocation(line: 20, column: 9, scope: !22, inlinedAt: !23)
!48 = !DILocation(line: 14, column: 40, scope: !22, inlinedAt: !23)
!49 = distinct !{!49, !32, !50}
!50 = !DILocation(line: 21, column: 5, scope: !22, inlinedAt: !23)
!51 = !DILocation(line: 12, column: 11, scope: !22, inlinedAt: !23)
!52 = !DILocation(line: 22, column: 11, scope: !22, inlinedAt: !23)
!53 = !DILocation(line: 22, column: 15, scope: !22, inlinedAt: !23)
!54 = !DILocation(line: 22, column: 5, scope: !22, inlinedAt: !23)
!55 = !DILocation(line: 22, column: 22, scope: !22, inlinedAt: !23)
!56 = !DILocation(line: 23, column: 1, scope: !13)
!57 = !DILocation(line: 10, column: 14, scope: !22)
!58 = !DILocation(line: 10, column: 35, scope: !22)
!59 = !DILocation(line: 11, column: 16, scope: !22)
!60 = !DILocation(line: 11, column: 40, scope: !22)
!61 = !DILocation(line: 14, column: 30, scope: !22)
!62 = !DILocation(line: 14, column: 5, scope: !22)
!63 = !DILocation(line: 12, column: 11, scope: !22)
!64 = !DILocation(line: 22, column: 11, scope: !22)
!65 = !DILocation(line: 22, column: 15, scope: !22)
!66 = !DILocation(line: 22, column: 5, scope: !22)
!67 = !DILocation(line: 22, column: 22, scope: !22)
!68 = !DILocation(line: 23, column: 1, scope: !22)
!69 = !DILocation(line: 15, column: 41, scope: !22)
!70 = !DILocation(line: 15, column: 24, scope: !22)
!71 = !DILocation(line: 15, column: 22, scope: !22)
!72 = !DILocation(line: 16, column: 32, scope: !22)
!73 = !DILocation(line: 16, column: 37, scope: !22)
!74 = !DILocation(line: 16, column: 41, scope: !22)
!75 = !DILocation(line: 16, column: 24, scope: !22)
!76 = !DILocation(line: 16, column: 22, scope: !22)
!77 = !DILocation(line: 17, column: 9, scope: !22)
!78 = !DILocation(line: 19, column: 20, scope: !22)
!79 = !DILocation(line: 19, column: 35, scope: !22)
!80 = !DILocation(line: 19, column: 17, scope: !22)
!81 = !DILocation(line: 20, column: 9, scope: !22)
!82 = !DILocation(line: 14, column: 40, scope: !22)
!83 = distinct !{!83, !62, !84}
!84 = !DILocation(line: 21, column: 5, scope: !22)
