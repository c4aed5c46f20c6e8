package kettlebridge;

import java.net.SocketException;
import py4j.DefaultGatewayServerListener;
import py4j.Py4JServerConnection;

/** py4j writes a long answer in pieces, and without this TCP holds the last piece back for 40 ms. */
public class NoDelay extends DefaultGatewayServerListener {
  public void connectionStarted(Py4JServerConnection connection) {
    try {
      connection.getSocket().setTcpNoDelay(true);
    } catch (SocketException closed) {
      // Nothing more will be written to it.
    }
  }
}
