"""Import the downloads of course systems (learning management systems), such as Canvas."""
