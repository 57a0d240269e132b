-- HTTP comes last: once it answers, the engine is ready.
SYSTEM START LISTEN TCP;
SYSTEM START LISTEN HTTP;
