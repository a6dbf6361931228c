/*
 * Why a program cannot be measured, and what to do about it. Each answer is a phrase that follows
 * the program's name, such as "is linked statically, ...".
 */
#ifndef PLIM_SOURCES_WATCH_FITNESS_H
#define PLIM_SOURCES_WATCH_FITNESS_H

#include <stdbool.h>
#include <sys/types.h>

/* NULL if nothing is wrong with it. Of a command, as execvp() would find it. */
const char *plim_fitness_of_command(const char *command);
/* The same of the file that a process runs. */
const char *plim_fitness_of_process(pid_t pid);

/* The likeliest reason why a process has not connected; never NULL. */
const char *plim_fitness_of_silence(pid_t pid);

/* Whether it is a shell, or a tool that scripts use to wait for or to log what matters. */
bool plim_fitness_is_wrapper(pid_t pid);

#endif
