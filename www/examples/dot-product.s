; Each lane sums a[i] * b[i] over its column, then adds its neighbour's sum and a bias.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.text
	.type dot_product,@function
dot_product:
	s_load_dwordx4 s[4:7], s[0:1], 0x0      ; a, b
	s_load_dwordx4 s[8:11], s[0:1], 0x10    ; out, rows
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, v0
	v_mov_b32_e32 v2, 0
	s_waitcnt lgkmcnt(0)
.Lrows:
	global_load_dword v3, v1, s[4:5]
	global_load_dword v4, v1, s[6:7]
	global_load_dword v5, v1, s[4:5] offset:256
	global_load_dword v6, v1, s[6:7] offset:256
	v_add_u32_e32 v1, 0x200, v1
	s_sub_i32 s10, s10, 2
	s_cmp_gt_i32 s10, 0
	s_waitcnt vmcnt(0)
	v_fmac_f32_e32 v2, v3, v4
	s_waitcnt vmcnt(0)
	v_fmac_f32_e32 v2, v5, v6
	s_cbranch_scc1 .Lrows
.Lneighbour:
	global_load_dword v7, v0, s[8:9]        ; the bias
	v_xor_b32_e32 v1, 4, v0
	ds_write_b32 v0, v2
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_b32 v3, v1
	s_waitcnt vmcnt(1) lgkmcnt(0)
	v_add_f32_e32 v2, v2, v3
	v_add_f32_e32 v2, v2, v7
	global_store_dword v0, v2, s[8:9]
	s_endpgm
