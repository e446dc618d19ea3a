; RUN: wavestep -mcpu=gfx803 -check
	flat_load_dword v2, v[0:1]
	flat_load_dword v3, v[0:1]
	s_waitcnt vmcnt(1)
	v_add_u32 v4, vcc, v2, v2
	v_add_u32 v4, vcc, v3, v3
