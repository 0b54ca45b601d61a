build: cc -O2 -o bot bot.c -lm
run: ./bot
