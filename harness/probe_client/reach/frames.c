/* Unwinds a thread's stack as it was at the pause, by libdwfl, to name the variable that has a
 * pointer. */
#include "harness/probe_client/reach/look.h"

#include <elfutils/libdwfl.h>
#include <elfutils/version.h>
#include <string.h>

#if defined(__x86_64__) && _ELFUTILS_PREREQ(0, 188)
#include <sys/user.h>

enum {
    FRAME_LIMIT = 1024,
};

struct unwinding {
    const struct plim_paused_thread *thread;
    struct plim_look_stack *stack;
};

static pid_t next_thread(Dwfl *dwfl, void *unwinding, void **thread)
{
    (void)dwfl;
    const bool is_first = *thread == NULL;
    *thread = unwinding;
    return is_first ? ((const struct unwinding *)unwinding)->thread->id : 0;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    (void)dwfl;
    const struct unwinding *unwinding = argument;
    const uint64_t index = (address - unwinding->thread->stack_pointer) / sizeof *word;
    if (address % sizeof *word != 0 || index >= unwinding->stack->word_count)
        return false;
    *word = unwinding->stack->words[index];
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
    const struct unwinding *unwinding = argument;
    struct user_regs_struct r;
    memcpy(&r, unwinding->thread->registers, sizeof r);
    const Dwarf_Word in_dwarfs_order[] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                          r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                          r.r12, r.r13, r.r14, r.r15, r.rip};
    return dwfl_thread_state_registers(thread, 0, PLIM_LEN(in_dwarfs_order), in_dwarfs_order);
}

static int add_frame(Dwfl_Frame *state, void *argument)
{
    struct plim_look_stack *stack = argument;
    struct plim_call_frame frame = {0};
    bool is_innermost = false;
    for (unsigned i = 0; i < PLIM_FRAME_REGISTERS; i++)
        dwfl_frame_reg(state, i, &frame.registers[i]);
    if (!dwfl_frame_pc(state, &frame.address, &is_innermost) ||
        frame.registers[PLIM_FRAME_RSP] == 0)
        return DWARF_CB_ABORT;
    frame.address -= !is_innermost; /* into the call instruction */
    if (stack->frames.count > 0)
        stack->frames.items[stack->frames.count - 1].end = frame.registers[PLIM_FRAME_RSP];
    *PLIM_VEC_PUSH(&stack->frames) = frame;
    return stack->frames.count < FRAME_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* Unwinding needs only what is in the file itself, and no server is to be asked for more. */
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static void unwind(pid_t pid, const struct plim_paused_thread *thread,
                   struct plim_look_stack *stack)
{
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks state = {.next_thread = next_thread,
                                                .memory_read = read_word,
                                                .set_initial_registers = set_registers};
    struct unwinding unwinding = {thread, stack};
    Dwfl *dwfl = plim_allocated(dwfl_begin(&files));
    if (dwfl_linux_proc_report(dwfl, pid) == 0 && dwfl_report_end(dwfl, NULL, NULL) == 0 &&
        dwfl_attach_state(dwfl, NULL, pid, &state, &unwinding))
        dwfl_getthread_frames(dwfl, thread->id, add_frame, stack);
    dwfl_end(dwfl);
}
#else
static void unwind(pid_t pid, const struct plim_paused_thread *thread,
                   struct plim_look_stack *stack)
{
    (void)pid, (void)thread, (void)stack;
}
#endif

static bool has_word(const uint64_t *words, size_t count, uint64_t value)
{
    while (count > 0 && words[count - 1] != value)
        count--;
    return count > 0;
}

/* The probe's and the allocator's frames have only stale copies, and the callers' registers. */
static bool is_own(const struct plim_look *look, const struct plim_call_frame *frame)
{
    PLIM_VEC_EACH(const struct plim_storage_record, module, &look->modules) {
        if (module->start <= frame->address && frame->address < module->end)
            return module->is_own != 0;
    }
    return false;
}

bool plim_look_local(struct plim_look *look, uint64_t pointer, struct plim_variable *variable,
                     uint64_t *offset)
{
    for (size_t i = 0; i < look->stacks.count; i++) {
        const struct plim_paused_thread *thread = &look->pause.threads.items[i];
        struct plim_look_stack *stack = &look->stacks.items[i];
        if (!has_word(stack->words, stack->word_count, pointer) &&
            !has_word(thread->registers, PLIM_REGISTER_LIMIT, pointer))
            continue;
        if (!stack->is_unwound)
            unwind(look->reading, thread, stack);
        stack->is_unwound = true;
        const struct plim_local_query query = {pointer, thread->stack_pointer, stack->words,
                                               stack->word_count};
        /* The outermost is the owner, and the others were only passed the pointer. */
        for (size_t k = stack->frames.count; k-- > 0;) {
            const struct plim_call_frame *frame = &stack->frames.items[k];
            if (!is_own(look, frame) &&
                plim_locals_find(look->variables, frame, &query, variable, offset))
                return true;
        }
    }
    return false;
}
