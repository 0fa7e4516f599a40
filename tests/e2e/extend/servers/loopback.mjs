// Loaded before the reference server, which would listen on every interface, at a fixed port.

import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`${this.address().port} is the port`));
};
