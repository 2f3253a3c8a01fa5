/* Prints a label for each item in a small inventory. Three of these functions have a flaw. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int total_weight(const int *weights, size_t count)
{
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weights[i];
    }
    return total;
}

static void print_label(const char *item)
{
    char *label = malloc(64);
    if (label == NULL) {
        return;
    }
    strcpy(label, "item: ");
    strncat(label, item, 57);  /* Long names are cut. */
    puts(label);
}

static void print_note(void)
{
    char note[128] = "";
    if (fgets(note, 128, stdin) == NULL) {
        return;
    }
    printf(note);
}

static void print_squares(void)
{
    int *squares = malloc(10 * sizeof(int));
    if (squares == NULL) {
        exit(1);
    }
    for (int i = 0; i < 10; i++) {
        squares[i] = i * i;
    }
    printf("%d\n", squares[9]);
    free(squares);
    free(squares);
}

int main(void)
{
    const int weights[] = {3, 5, 8};
    print_label("rope");
    print_note();
    print_squares();
    printf("total: %d\n", total_weight(weights, 3));
    return 0;
}
