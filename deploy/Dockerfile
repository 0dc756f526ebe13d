FROM python:3.11-slim
COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir "/src[hub]" && useradd --create-home rejoinder && install -d -o rejoinder /data
USER rejoinder
ENV REJOINDER_HOME=/data
ENTRYPOINT ["rejoinder"]
