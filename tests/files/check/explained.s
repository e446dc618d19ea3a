; RUN: wavestep -check
; RUN: wavestep -explain-waits
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"
	.set tile, 8
	.type sum,@function
sum:
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_waitcnt lgkmcnt(0)
.Lrows:
	global_load_dwordx2 v[tile:tile+1], v0, s[2:3]
	global_load_dword v10, v0, s[2:3] offset:8 /* the next row */
	s_waitcnt vmcnt(0)                      ; stronger than the add needs
	v_add_f32_e64 v1, -|v8|, v1
	s_waitcnt vmcnt(0) & lgkmcnt(0)         ; finds nothing
	v_add_f32 v1, v10, v1
	s_cbranch_scc1 .Lrows
	ds_write_b32 v0, v1
	s_waitcnt lgkmcnt(0)                    ; a fence
	s_barrier
	s_endpgm

	.type stage,@function
stage:
	buffer_load_dword v0, s[0:3], 0 offen lds
	buffer_load_dword v1, s[0:3], 0 offen lds
	s_waitcnt vmcnt(1)
	ds_read_b32 v2, v0
	s_endpgm
	.amdgpu_metadata
---
amdhsa.version: [1, 2]
...
	.end_amdgpu_metadata
