build: javac Bot.java Arena.java
run: java -XX:+UseSerialGC -cp . Bot
