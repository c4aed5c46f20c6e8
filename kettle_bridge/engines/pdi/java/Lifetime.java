// The files in this folder are compiled at run time by the Janino that PDI ships, each seeing those before it.
// Janino has no lambdas and ignores generics, hence the plain style.
package kettlebridge;

import java.io.File;

/** Makes the JVM's exit certain and tidy, even when its parent was killed. Uses no PDI class. */
public class Lifetime extends Thread {
  private static final long GRACE_MILLIS = 2000L;
  private File scratch;

  public void watch(String scratchFolder) {
    scratch = new File(scratchFolder);
    Runtime.getRuntime().addShutdownHook(this);
  }

  public void run() {
    // Another shutdown hook, such as a JDBC driver's, may never return.
    Thread deadline = new Thread() {
      public void run() {
        try {
          Thread.sleep(GRACE_MILLIS);
        } catch (InterruptedException cutShort) {
          // Halting early is as good.
        }
        Runtime.getRuntime().halt(1);
      }
    };
    deadline.setDaemon(true);
    deadline.start();
    delete(scratch);
  }

  private static void delete(File file) {
    File[] children = java.nio.file.Files.isSymbolicLink(file.toPath()) ? null : file.listFiles();
    for (int i = 0; children != null && i < children.length; i++) {
      delete(children[i]);
    }
    file.delete();
  }
}
