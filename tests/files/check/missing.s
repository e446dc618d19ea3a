; RUN: wavestep -mcpu=gfx90a -check
too_weak:
	global_load_dword v1, v0, s[0:1]
	global_load_dword v2, v0, s[0:1] offset:4
	s_waitcnt vmcnt(1)
	v_mul_f32_e32 v3, v1, v2
	s_endpgm
only_on_one_path:
	global_load_dword v1, v0, s[0:1]
	s_cbranch_execz .Lskip
	global_load_dword v2, v0, s[0:1]
.Lskip:
	s_waitcnt vmcnt(1)
	v_mov_b32 v3, v1
	s_endpgm
from_the_last_trip:
1:	v_add_u32 v2, v1, v2
	ds_read_b32 v1, v0
	s_cbranch_scc1 1b
	s_endpgm
scalar_loads_overtake:
	s_load_dword s4, s[0:1], 0
	s_load_dword s5, s[0:1], 4
	s_waitcnt lgkmcnt(1)
	s_add_u32 s4, s4, 1
	s_endpgm
lds_keeps_its_order_beside_a_scalar_load:
	ds_read_b32 v1, v0
	s_load_dword s4, s[0:1], 0
	ds_read_b32 v2, v0
	s_waitcnt lgkmcnt(1)
	v_mov_b32 v3, v1
	s_endpgm
only_one_atomic_returns:
	buffer_atomic_add v1, off, s[0:3], 0
	buffer_atomic_add v2, off, s[0:3], 0 glc
	v_mov_b32 v3, v1
	v_mov_b32 v3, v2
	s_endpgm
flat_needs_both_counters:
	flat_load_dword v2, v[0:1]
	s_waitcnt vmcnt(0)
	v_accvgpr_write_b32 a0, v2
	s_endpgm
callee:
	global_store_dword v[0:1], v2, off
	s_setpc_b64 s[30:31]
far_jump:
	global_load_dword v1, v0, s[0:1]
	s_getpc_b64 s[4:5]
.Lbase:
	s_add_u32 s4, s4, (.Lfar-.Lbase)&4294967295
	s_addc_u32 s5, s5, (.Lfar-.Lbase)>>32
	s_setpc_b64 s[4:5]
	s_endpgm
.Lfar:
	v_mov_b32 v1, 0
	s_endpgm
	.p2align 8
shader_has_no_caller:
	v_mov_b32 v8, v0
	s_setpc_b64 s[4:5]
never_ends:
	s_cbranch_scc1 .Lunreachable
	global_load_dword v1, v0, s[0:1]
.Lunreachable:
	.type starts_afresh,@function
starts_afresh:
	v_accvgpr_read v1, a0
	s_endpgm
