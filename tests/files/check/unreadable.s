; RUN: wavestep -mcpu=gfx942 -check
	v_mov_b32 v0, 0
	v_frobnicate_b32 v0, v1
	v_mov_b32 v[elsewhere], 0
	s_load_dwordx2 s[1:2], s[4:5], 0
	v_mov_b32 1, v0
	s_waitcnt vmcnt(64)
	s_waitcnt vscnt(0)
	s_waitcnt vmcnt
	s_wait_loadcnt 0
	s_cbranch_scc0 .Lnowhere
	.long 0xbf800000
	.rept 2
	s_nop 0
	.endr
