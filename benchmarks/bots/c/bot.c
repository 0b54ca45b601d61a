/* Makes the choices of plain.py, with as little work as a bot can do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    static char line[1 << 16];
    while (fgets(line, sizeof line, stdin)) {
        const char *id = strstr(line, "\"id\":"), *cards;
        if (!id) continue;
        if ((cards = strstr(line, "\"legal\":[")))
            printf("{\"id\":%d,\"card\":%.4s}\n", atoi(id + 5), cards + 9);
        else if ((cards = strstr(line, "\"hand\":[")))
            printf("{\"id\":%d,\"cards\":[%.14s]}\n", atoi(id + 5), cards + 8);
        else
            printf("{\"id\":%d}\n", atoi(id + 5));
        fflush(stdout);
    }
}
