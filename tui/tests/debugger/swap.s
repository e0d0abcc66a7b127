; swap.cl for gfx900. Its last line has both a race and a bank conflict.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
	.file 1 "swap.cl"
	.text
	.p2align 8
	.type swap,@function
swap:
	.loc 1 5
	s_load_dwordx2 s[8:9], s[0:1], 0
	s_load_dword s4, s[0:1], 8
	v_lshlrev_b32 v1, 2, v0
	s_lshl_b32 s3, s2, 9
	v_add_u32 v2, s3, v1
	s_waitcnt lgkmcnt(0)
	global_load_dword v3, v2, s[8:9]
	s_waitcnt vmcnt(0)
round:
	.loc 1 7
	ds_write_b32 v1, v3
	.loc 1 8
	s_waitcnt lgkmcnt(0)
	s_barrier
read:
	.loc 1 9
	v_xor_b32 v4, 0x100, v1
	ds_read_b32 v3, v4
	.loc 1 10
	s_waitcnt lgkmcnt(0)
	s_barrier
call:
	.loc 1 11
	s_call_b64 s[6:7], bump
store:
	global_store_dword v2, v3, s[8:9]
	.loc 1 12
	s_sub_u32 s4, s4, 1
	s_cmp_lg_u32 s4, 0
	s_cbranch_scc1 round
	.loc 1 13
	v_and_b32 v4, 63, v0
	v_cmp_gt_u32 vcc, 16, v4
	s_and_saveexec_b64 s[6:7], vcc
	.loc 1 14
	v_lshlrev_b32 v4, 5, v0
	v_and_b32 v4, 0x1ff, v4
scatter:
	ds_write_b32 v4, v3
	.loc 1 15
	s_endpgm

	.type bump,@function
bump:
	.loc 1 1
	v_add_u32 v3, 1, v3
	s_setpc_b64 s[6:7]

	.rodata
	.p2align 6
	.amdhsa_kernel swap
		.amdhsa_group_segment_fixed_size 512
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr 5
		.amdhsa_next_free_sgpr 10
	.end_amdhsa_kernel
