/* Runs a plugin on a thread that was started before the plugin was loaded, and ends after. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void* run_plugin(void* path) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!plugin) {
    puts(dlerror());
    exit(1);
  }
  int (*plugin_main)(void) = (int (*)(void))dlsym(plugin, "plugin_main");
  if (plugin_main() != 0 || dlclose(plugin) != 0) exit(1);
  return NULL;
}

int main(int count, char** arguments) {
  pthread_t thread;
  if (count != 2 || pthread_create(&thread, NULL, run_plugin, arguments[1]) != 0) return 1;
  return pthread_join(thread, NULL);
}
