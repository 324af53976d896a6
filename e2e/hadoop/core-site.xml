<?xml version="1.0" encoding="UTF-8"?>
<!-- The stock shell will not start without this file, even on local paths. A HADOOP_CONF_DIR comes before it. -->
<configuration/>
