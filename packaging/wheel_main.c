/* The command of the wheel. The program itself is in the wheel's library: see make/package.mk. */
int cornerd_main(int argc, char **argv);

int main(int argc, char **argv)
{
    return cornerd_main(argc, argv);
}
