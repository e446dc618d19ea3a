; RUN: wavestep -mcpu=gfx1250 -check
address_in_translation:
	global_load_b32 v2, v[0:1], off
	global_load_b32 v3, v[4:5], off
	v_mov_b32 v0, 0
	s_endpgm
finished_load_has_its_address:
	global_load_b32 v2, v[0:1], off
	s_wait_loadcnt 0
	v_mov_b32 v0, v2
	s_endpgm
high_registers:
	s_set_vgpr_msb 0x40
	ds_load_b32 v1 /*v257*/, v0
	s_set_vgpr_msb 0
	v_mov_b32 v2, v1
	s_set_vgpr_msb 1
	v_mov_b32 v2, v1 /*v257*/
	s_set_vgpr_msb 0
	s_endpgm
expert_mode:
	s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
	v_mov_b32 v1, 0
	v_mov_b32 v2, v1
	ds_store_b32 v0, v1
	v_mov_b32 v0, 0
	s_endpgm
late_scc:
	s_barrier_signal_isfirst -1
	s_cselect_b32 s0, 1, 0
	s_endpgm
asynchronous_copy:
	global_load_async_to_lds_b32 v2, v[0:1], off
	global_load_async_to_lds_b32 v3, v[0:1], off
	s_wait_asynccnt 1
	ds_load_b32 v4, v2
	s_endpgm
