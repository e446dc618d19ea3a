; RUN: wavestep -mcpu=gfx600 -check
store_data:
	buffer_store_dword v1, v0, s[0:3], 0 offen
	v_mov_b32 v0, v1
	v_mov_b32 v1, 0
	s_endpgm
export_data:
	exp param0 v0, v1, off, off
	exp param1 v2, v3, off, off
	v_mov_b32 v1, 0
	s_mov_b64 exec, 0
	s_endpgm
vccz_beside_a_scalar_load:
	s_load_dword s4, s[0:1], 0
	s_cbranch_vccz .Lend
.Lend:
	s_endpgm
barrier:
	buffer_load_dword v1, off, s[0:3], 0
	s_barrier
	buffer_wbinvl1
	s_endpgm
gds_alone:
	ds_gws_barrier v0 gds
	s_nop 0
	s_endpgm
sampler_overtakes:
	buffer_load_dword v1, off, s[0:3], 0
	buffer_load_dword v1, off, s[0:3], 4
	image_sample v1, v[2:3], s[8:15], s[16:19] dmask:0x1
	s_endpgm
