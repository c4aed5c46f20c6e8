<?xml version="1.0" encoding="UTF-8"?>
<!-- A JavaScript engine that PDI ships. Nothing is built. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>kettlebridge.tests</groupId>
  <artifactId>rhino-runtime</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.mozilla</groupId>
      <artifactId>rhino</artifactId>
      <version>1.7R3</version>
    </dependency>
  </dependencies>
</project>
