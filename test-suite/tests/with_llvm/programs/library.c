// With user.c: a variable in each TLS model, an ifunc, a weak reference and a constructor.
_Thread_local int general = 1;
static _Thread_local int local __attribute__((tls_model("local-dynamic"))) = 2;
_Thread_local int initial __attribute__((tls_model("initial-exec"))) = 4;
int started;

int sum(void) { return general + local++ + initial; }

static int seven(void) { return 7; }
static void *choose(void) { return seven; }
int chosen(void) __attribute__((ifunc("choose")));

__attribute__((constructor(200))) static void start(void) { started++; }
