#include "harness/inprocess/probe/refusals.h"

static _Atomic uint8_t noted;

void plim_refusals_note(enum plim_refusal refusal)
{
    noted |= (uint8_t)refusal;
}

uint8_t plim_refusals_noted(void)
{
    return noted;
}

void plim_refusals_forget(void)
{
    noted = 0;
}
