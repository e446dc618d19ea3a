// RUN: wavestep -check

copy.o:	file format elf64-amdgpu

Disassembly of section .text:

0000000000001600 <copy>:
	v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v3, v2              // 000000001600: CA100080 00020102
	global_load_b32 v2, v0, s[0:1]                             // 000000001608: DC520000 02000000
	s_cbranch_scc1 65531                                       // 000000001610: BFA2FFFB <copy>
	s_endpgm                                                   // 000000001614: BFB00000
	s_code_end                                                 // 000000001618: BF9F0000
		...
