/* SPDX-License-Identifier: MIT */
/* The baseline for start-up: what any dynamically linked C program costs. */
int main(void)
{
	return 0;
}
